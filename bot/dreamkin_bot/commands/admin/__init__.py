"""The commands of a server's or group's admins, and of the operator."""
