def total(numbers):
    return sum(numbers)


why = "Grouping is free."
