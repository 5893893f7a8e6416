segue_test(pipeline segue_view segue_synth)
