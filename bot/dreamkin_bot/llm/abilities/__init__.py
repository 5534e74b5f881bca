"""What each model can do: as it is declared, as its endpoint tells, and as its refusals show."""
