"""What an instructor authors: settings, lessons, known bugs, and where their files are."""
