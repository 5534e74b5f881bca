"""The migrations, in order. One that a release has shipped is never changed."""
