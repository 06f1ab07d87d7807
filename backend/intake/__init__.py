"""Takes IR in from a front end or a user, and gives it what it lacks."""
