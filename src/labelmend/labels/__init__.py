"""What the label sources say: classes, votes and weak labels."""
