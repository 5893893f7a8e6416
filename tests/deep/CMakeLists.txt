segue_test(deep segue_deep)
segue_bridge(deep segue_deep)
