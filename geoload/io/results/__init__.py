"""Result folders, saved models and kept work."""
