"""`make demo`: one simulated stack, destroyed without the guard and then with it."""
