"""From the models' predictions to a leaderboard that can be trusted."""
