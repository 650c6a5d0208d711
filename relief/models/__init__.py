"""The split, the models and the forecast behind the ranking."""
