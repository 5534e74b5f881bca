"""The commands by which a person sees and shapes what is remembered."""
