"""Consent, notices, crisis referral and rate limits: what makes it safe to leave running."""
