"""Finding submissions that share more than chance explains. Nothing here changes a grade."""
