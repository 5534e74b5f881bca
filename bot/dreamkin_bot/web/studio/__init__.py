"""The studio: private pages on which to see a mind, shape it, and publish a diary."""
