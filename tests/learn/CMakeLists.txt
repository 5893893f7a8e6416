segue_test(learn segue_learn)
segue_bridge(learn segue_learn)
