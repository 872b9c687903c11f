"""What the prose of lessons 11 to 13 claims. `v` has the variables that a lesson ends with."""
