"""What all steps share: readings in blocks, workers, progress, errors and calendars."""
