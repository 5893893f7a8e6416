segue_test(input segue_input)
