segue_test(synth segue_synth segue_features segue_learn)
