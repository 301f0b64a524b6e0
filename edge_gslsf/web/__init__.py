"""The page: it reads a state folder or a broker, and asks the daemon to act."""
