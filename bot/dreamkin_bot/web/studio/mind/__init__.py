"""The pages that show and change one mind."""
