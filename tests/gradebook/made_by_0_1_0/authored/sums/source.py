# %%
def total(numbers):
    ### BEGIN SOLUTION
    return sum(numbers)
    ### END SOLUTION


# %%
### BEGIN SOLUTION
why = "Addition is associative."
### END SOLUTION
