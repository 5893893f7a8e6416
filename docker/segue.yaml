# The settings of all three services. `segue settings` lists the rest.
kafka:
  brokers: kafka:19092
input:
  topics: [transactions]
window: 30d
