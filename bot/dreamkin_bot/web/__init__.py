"""The web pages: the private studio and the public diary."""
