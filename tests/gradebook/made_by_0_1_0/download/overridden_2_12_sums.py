def total(numbers):
    return sum(numbers[1:])


why = "It adds."
