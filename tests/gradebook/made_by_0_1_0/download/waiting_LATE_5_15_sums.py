def total(numbers):
    return sum(numbers)


why = "Because."
