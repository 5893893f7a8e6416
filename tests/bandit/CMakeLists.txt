segue_test(bandit segue_bandit)
