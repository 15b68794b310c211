def total(numbers):
    return 0


why = "No idea."
