"""What people read: feedback for students, and reports on a class."""
