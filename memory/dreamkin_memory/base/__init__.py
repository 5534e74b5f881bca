"""What every other folder uses: errors, ids, protocols, text measures, retries and settings."""
