"""What a daemon knows and keeps: updates, problems, alarm state, history and clips."""
