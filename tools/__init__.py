"""What ./dev and the wheel's build backend run."""
