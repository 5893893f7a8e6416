segue_test(train segue_features segue_train)
