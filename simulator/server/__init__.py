"""The server process: moto, behind the rules that it lacks."""
