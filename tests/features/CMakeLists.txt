segue_test(features segue_features)
