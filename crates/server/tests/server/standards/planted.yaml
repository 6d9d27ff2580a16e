# Each «faulty¦mended» is a planted fault. The comment that ends its step names the check that must find it.
kind: journey
name: j
entry: {type: schedule}
steps:
  - {id: early, type: message, channel: mail, subject: Hello, body: "«{{ context.mood.tone }}¦Hello» FOOT"} # unset_context
  - {id: mood, type: agent, agent: «scarce¦mood», save_as: mood} # audience_over_limit
  - {id: pitch, type: agent, agent: pitch, save_as: pitch}
  - {id: idle, type: agent, agent: mood, save_as: «spare¦mood»} # unused_answer
  - {id: angry, type: decision, if: context.mood.tone = «furious¦sad», then: bare, else: words} # unknown_enum_value
  - {id: bare, type: message, channel: mail2, subject: Hello, body: "{{ context.pitch.line «¦| default: 'Hi'» }} FOOT"} # unguarded_answer
  - {id: words, type: message, channel: mail, subject: Hello, body: "{% if ${city} == 'Oslo' %}«Cheap¦Good» tents{% endif %} FOOT"} # forbidden_words
  - {id: open, type: decision, if: orders > 1, then: filler«¦, else: end»} # open_branch
  - {id: filler, type: message, channel: mail2, subject: Hello, body: "«Lorem ipsum¦Welcome». FOOT"} # leftover_placeholder
  - {id: tiers, type: audience_paths, else: end, paths: [{name: Some, if: orders > «1¦9», next: long}, {name: Many, if: orders > 5, next: stop}]} # shadowed_path
  - {id: long, type: message, channel: text, body: "Our winter tents are back in stock in all sizes«’¦'» Reply STOP to opt out of these.", next: range} # sms_segments
  - {id: stop, type: message, channel: text, body: "Tents are back.«¦ Reply STOP to opt out.»"} # missing_opt_out
  - {id: range, type: decision, if: orders > 5 «and¦or» orders < 2, then: typo, else: end} # impossible_condition
  - {id: typo, type: decision, if: «ordres¦orders» > 0, then: same, else: end} # unknown_attribute
  - {id: same, type: decision, if: orders > 0, then: footless, else: «footless¦end»} # pointless_branch
  - {id: footless, type: message, channel: mail, subject: Hello, body: "Hello. «¦FOOT»", next: «broken¦lost»} # missing_unsubscribe
  - {id: lost, type: profile_update, increment: {orders: 1}} # unreachable_step
  - {id: broken, type: message, channel: mail2, subject: Hello, body: "<a href='«htps¦https»://shop.example/?utm_source=e'>Go</a> FOOT"} # malformed_link
  - {id: plain, type: message, channel: mail, subject: Hello, body: "<a href='«http¦https»://shop.example/?utm_source=e'>Go</a> FOOT"} # insecure_link
  - {id: staging, type: message, channel: mail2, subject: Hello, body: "<a href='https://«staging¦www».shop.example/?utm_source=e'>Go</a> FOOT"} # test_link
  - {id: untracked, type: message, channel: mail, subject: Hello, body: "See https://shop.example/«¦?utm_source=e». FOOT"} # untracked_link
  - {id: gap, type: message, channel: mail2, subject: Hello, body: "Hi {{ ${first_name} «¦| default: 'there'» }}. FOOT"} # missing_default
  - {id: misspelt, type: message, channel: mail, subject: Hello, body: "Hi {{ «frist¦first»_name | default: 'there' }}. FOOT"} # unknown_variable
  - {id: loud, type: message, channel: mail2, subject: «LAST CHANCE TODAY¦Last chance», body: Hello. FOOT} # shouting
  - {id: untitled, type: message, channel: mail, «¦subject: Hello, »body: Hello. FOOT} # missing_subject
  - {id: nightly, type: message, channel: mail2, subject: Hello, body: Hello. FOOT, quiet_hours: «ignore¦hold»} # ignores_quiet_hours
