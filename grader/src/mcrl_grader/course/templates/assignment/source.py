# %% [markdown]
# # Estimating by sampling
#
# Students get this file without what lies between the solution markers. Write the lesson in
# cells like this one, with equations such as $\bar x = \frac{1}{n} \sum_i x_i$.


# %%
def average(values):
    """The mean of a non-empty list of numbers: `average([1, 2, 6])` is 3."""
    ### BEGIN SOLUTION
    total = sum(values)
    return total / len(values)
    ### END SOLUTION


# %%
def flip(chance, rng):
    """1 with probability `chance`, and otherwise 0. `rng` is a numpy generator."""
    ### BEGIN SOLUTION
    return int(rng.random() < chance)
    ### END SOLUTION


# %% [markdown]
# What is the variance of one flip whose chance is `p`? Give a formula in quotes.

# %%
### BEGIN SOLUTION
flip_variance = "p * (1 - p)"
### END SOLUTION
