segue_test(log segue_log)
set_property(TEST log APPEND PROPERTY ENVIRONMENT "GTEST_FILTER=-*Kafka*")

# The short intervals let the tests see the broker compact and expire records. Only the SASL user is subject to ACLs.
add_test(NAME log_kafka
         COMMAND python3 tests/tools/broker.py --secure --set log.cleaner.backoff.ms=200
                 --set log.retention.check.interval.ms=200 --set log.initial.task.delay.ms=0
                 --set authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                 --set "super.users=User:ANONYMOUS$<SEMICOLON>User:CN=client"
                 --exec $<TARGET_FILE:log_test> --gtest_filter=*Kafka*
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(log_kafka PROPERTIES TIMEOUT 900)
