"""Access, consent, AI notices and crisis referral: what makes the bot safe to leave running."""
