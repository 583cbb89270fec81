"""What earlier releases stored, brought into today's shape as it is read."""
