"""The exact law of random code, found by running it once for each way that its draws can fall.

| Module | Holds |
|---|---|
| `draws` | One run's choices, and a uniform number that stays undecided until it is compared |
| `shuffles` | A shuffled deck whose cards stay undecided until they are used |
| `shoes` | The cards behind a draw by index |
| `sources` | The generators and the environment that take their choices from there |
| `walks` | Going down every path |
| `laws` | Holding the paths against the law that they should have |
| `deals` | Stacking a deck for a hand of blackjack, in whatever order the code deals |
| `steering` | Real draws, some of which are made to give a chosen card |
| `replacement` | Proving with those that cards are not put back |
| `excess` | The form of its questions and answers |
| `questions` | The events of blackjack that it asks about |

Whatever cannot be followed raises `Lost`. That says nothing about the code, which may be right.
"""
