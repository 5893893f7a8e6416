segue_test(model segue_model)
