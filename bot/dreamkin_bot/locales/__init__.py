"""What differs by language and region: the catalogue of chat texts, crisis lines and cities."""
