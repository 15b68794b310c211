def total(numbers):
    return sum(numbers)


why = "Order does not matter."
