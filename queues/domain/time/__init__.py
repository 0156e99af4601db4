"""Working days, working hours and recurrences."""
