from mcrl.public import Call, Exercise, Written

EXERCISES = [Exercise("total", probes=[Call("Two add up", numbers=[1, 2])]), Written("why")]
