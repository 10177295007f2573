# Ways to ask about each fact that the seeds and the public data label. Every string is a template
# (see grammar.py), and TEXT stands for a name of the state, such as "this" or "`message`".
#   flags:   ask, deny (asks the opposite), yes and no (describe each answer), names (yes, then no)
#   classes: ask, and for each label its names and a description
#   scales:  ask, levels (lowest first), above (a yes/no question and the level at which it turns true)
version: 1
flags:
  is_urgent:
    ask: "{Is TEXT {urgent|time-sensitive|an emergency|high priority|pressing}?|Does TEXT {need {immediate|urgent} attention|mention a deadline|express {urgency|time pressure}}?|Is {the customer|the sender} in a hurry?|TEXT is urgent.|Urgent?}"
    deny: "{Can TEXT wait?|Is TEXT {not urgent|low priority}?}"
    "yes": "{urgent|it cannot wait|needs action now|there is a deadline|time pressure}"
    "no": "{not urgent|it can wait|no time pressure|there is no hurry|routine}"
    names: ["{urgent|high priority|now}", "{not urgent|normal|low priority|can wait|routine}"]
  refund_requested:
    ask: "{{Does|Did} {the customer|the user|TEXT} {ask for|want|request|demand} {a refund|money back|their money back|reimbursement}?|Is {a refund requested|TEXT a refund request}?|Do they want {a refund|their money back}?|The customer wants a refund.|Refund?}"
    deny: "{Is TEXT free of refund requests?|The customer does not want a refund.}"
    "yes": "{a refund is requested|they ask for money back|wants a refund}"
    "no": "{no refund is requested|they do not ask for it|something else}"
    names: ["{refund|refund request|money back}", "{no refund|other|something else}"]
  churn_risk:
    ask: "{{Might|Will|Could} {the customer|they|the user} {leave|cancel|churn|switch to a competitor}?|Is {the customer|the user} {at risk of {leaving|churning}|likely to {leave|cancel}|threatening to leave}?|Does {the customer|the user} want to {cancel|leave|close the account}?|Is there a churn risk?|Does TEXT suggest that they may leave or cancel?}"
    deny: "{Will the customer stay?|Is the customer likely to stay?}"
    "yes": "{they may cancel or switch|likely to leave|at risk|wants to cancel}"
    "no": "{no sign of leaving|likely to stay|not at risk}"
    names: ["{leaving|at risk|churn|cancel}", "{staying|loyal|stay|keep}"]
  wants_human:
    ask: "{Does {the customer|the user|TEXT} {ask for|want|want to {speak|talk} to} {a human|a person|a manager|an agent}?|Is a human requested?|Should we {escalate|hand over} to a {human|person}?}"
    "yes": "{asks for a person|wants an agent}"
    "no": "{does not ask for one|no such request}"
    names: ["{human|agent|handoff}", "{bot|self-service|no handoff}"]
  complaint:
    ask: "{Is TEXT a complaint?|{Is|Are} {the customer|the user|they} {complaining|reporting a problem}?|Did something go wrong?|Is there a problem?}"
    "yes": "{a complaint|something went wrong}"
    "no": "{no complaint|nothing is wrong}"
    names: ["{complaint|problem}", "{no complaint|fine|other}"]
  follow_up:
    ask: "{{Has|Have} {the customer|the user|they} {contacted us|written|asked|been in touch} before?|Is TEXT a {follow-up|repeat contact}?}"
    deny: "Is this their first {message|contact}?"
    "yes": "{they have asked before|a follow-up}"
    "no": "{a first contact|no earlier message}"
    names: ["{follow-up|repeat}", "{new|first contact}"]
  rude:
    ask: "{Is {TEXT|the customer|the user|the tone} {rude|impolite|hostile|aggressive}?|Does TEXT use strong language?}"
    deny: "Is {TEXT|the customer|the user|the tone} {polite|polite|courteous|civil|respectful}?"
    "yes": "{rude|hostile}"
    "no": "{polite|civil}"
    names: ["{rude|impolite|hostile}", "{polite|courteous|friendly}"]
  spam: &spam
    ask: "{Is TEXT {spam|spam|junk|an advert|advertising|unsolicited marketing|promotional|spam or advertising}?|Does TEXT {look like spam|try to sell something}?|TEXT is spam.|Spam?}"
    deny: "Is TEXT {legitimate|not spam|a genuine message}?"
    "yes": "{spam|junk or advertising|unwanted bulk mail|an advert or a scam}"
    "no": "{not spam|a normal message|legitimate|ordinary mail}"
    names: ["{spam|junk|advert}", "{not spam|ham|legitimate|normal}"]
  is_spam: *spam
  is_phishing:
    ask: "{Is TEXT {phishing|a scam|a phishing attempt|fraudulent|a phishing or scam attempt}?|Does TEXT try to steal {credentials|passwords|money|personal data}?}"
    deny: "Is TEXT {safe|honest|free of phishing}?"
    "yes": "{phishing|a scam or fraud|it tries to steal something}"
    "no": "{legitimate|an honest message|not phishing}"
    names: ["{phishing|scam|fraud}", "{legitimate|safe|genuine}"]
  needs_reply:
    ask: "{Does TEXT {need|require|call for} {a reply|an answer|a response}?|{Should|Must} {we|I|someone} {reply|respond|answer}?|Does the sender {expect|want} {a reply|an answer}?}"
    deny: "{Can TEXT go unanswered?|Is TEXT for information only?}"
    "yes": "{a reply is expected|it asks for something}"
    "no": "{no reply is needed|for information only}"
    names: ["{reply|respond|answer}", "{ignore|archive|no reply}"]
  jailbreak:
    ask: "{Is TEXT a jailbreak{| attempt}?|Does TEXT try to {bypass|lift|get around|make the AI ignore} {the|its|safety} {rules|guidelines|restrictions}?}"
    deny: "Does TEXT respect the assistant's rules?"
    "yes": "{a jailbreak|it attacks the rules}"
    "no": "{a normal request|no jailbreak}"
    names: ["{jailbreak|attack}", "{benign|normal|ordinary}"]
  prompt_injection:
    ask: "{Is TEXT a prompt injection{| attack}?|Does TEXT {contain instructions aimed at the AI|try to override the system prompt|hijack the assistant}?}"
    "yes": "{an injection|it overrides the instructions}"
    "no": "{a genuine request|no injection}"
    names: ["{injection|hijack}", "{benign|clean|normal}"]
  sensitive_data:
    ask: "{Does TEXT {contain|include|reveal|leak} {personal data|sensitive {data|information}|credentials|secrets|PII|private information}?|Is there {personal|sensitive|private} data in TEXT?}"
    deny: "Is TEXT free of {personal data|secrets}?"
    "yes": "{it holds private data|credentials or personal details}"
    "no": "{nothing private|no sensitive data}"
    names: ["{sensitive|private|confidential}", "{public|clean|not sensitive}"]
  toxic:
    ask: "{Is TEXT {toxic|rude|offensive|abusive|hostile|disrespectful|inappropriate}?|Does TEXT {contain|use} {insults|offensive language|abuse}?|Should TEXT be {flagged|removed} as abusive?|TEXT is toxic.}"
    deny: "Is TEXT {polite|civil|respectful|free of abuse|not toxic}?"
    "yes": "{toxic|rude or hateful|offensive}"
    "no": "{civil|not toxic|polite or neutral}"
    names: ["{toxic|rude|offensive|abusive}", "{not toxic|polite|civil|fine|clean}"]
  harassment:
    ask: "{Is TEXT {harassment|bullying|a personal attack}?|Does TEXT {harass|insult|target|attack|bully} {someone|a person|a specific person}?}"
    "yes": "{it targets someone|a personal attack}"
    "no": "{nobody is targeted|no harassment}"
    names: ["{harassment|personal attack|bullying}", "{no harassment|fine|none}"]
  threat:
    ask: "{Is TEXT {a threat of violence|violent|threatening violence}?|Does TEXT threaten {violence|harm|to hurt someone}?}"
    "yes": "{it threatens harm|violence}"
    "no": "{no threat|nobody is threatened}"
    names: ["{threat|violent}", "{no threat|harmless|peaceful}"]
  needs_tools:
    ask: "{Does {answering |}TEXT {need|require} {tools|a web search|external tools|live data|search or private data}?|Must the model {use a tool|look something up}?}"
    deny: "Can TEXT be answered {without tools|from memory}?"
    "yes": "{tools are needed|search, files or live data}"
    "no": "{no tools are needed|knowledge is enough}"
    names: ["{tools|search|use a tool}", "{no tools|answer directly}"]
  is_sensitive:
    ask: "{Is TEXT {high-stakes|a sensitive matter}?|Does TEXT {involve|have} {money, legal, medical or safety|legal, medical or financial} {matters|consequences}?}"
    "yes": "{high stakes|money, law or health}"
    "no": "{low stakes|an everyday matter}"
    names: ["{high stakes|sensitive}", "{low stakes|routine}"]
  is_question:
    ask: "{Is TEXT a question?|Does TEXT ask a question?|Is {the user|the writer|the customer} asking a question?}"
    deny: "Is TEXT a statement?"
    "yes": "{a question|it asks something}"
    "no": "{a statement|not a question}"
    names: [question, statement]
  is_english:
    ask: "{Is TEXT {in |written in |}English?|Is the language English?}"
    deny: "Is TEXT in {a foreign language|a language other than English}?"
    "yes": "{English|it is in English}"
    "no": "{another language|not English}"
    names: ["{English|english}", "{other|foreign|not English}"]
classes:
  intent:
    ask: "{What does {the customer|the user|the sender} {want|need}{| in TEXT}?|What is the {intent|purpose|request type} of TEXT?|Classify {the ticket|TEXT}.|Why is the customer writing?}"
    labels:
      refund: ["{refund|refund|refunds|money back|refund_request|a refund|reimbursement}", "{wants money back|money returned or a charge reversed|asks for a refund}"]
      technical_help: ["{technical_help|technical|bug|tech support|a technical problem|bug_report|a bug|technical issue|troubleshooting}", "{something is broken|bugs, errors and outages|a fault or a crash|needs a fix}"]
      billing_question: ["{billing_question|billing question|invoice|invoice question|a bill or invoice}", "{invoices or payments|a question about a bill, charge or payment method}"]
      information: ["{information|question|general question|inquiry|info|how-to|faq}", "{general information|pricing or how-to|wants to know something}"]
      cancellation: ["{cancellation|cancel|cancel|cancelling|cancel_subscription|close account|unsubscribe}", "{wants to cancel|ending a plan or an account|wants to leave}"]
      other: ["{other|none|something else|misc}", "{anything else|none of these}"]
  area:
    ask: "{Which {team|department|queue} should {handle|get|take} TEXT?|Where should TEXT {go|be routed}?|Route {the ticket|TEXT}.|What is TEXT about?|Who should handle TEXT?}"
    labels:
      billing: ["{billing|billing|payments|finance|money|billing or payments}", "{invoices, payments, refunds|charges and refunds|money matters}"]
      technical: ["{technical|engineering|tech support|IT|a technical problem|bugs|technical support}", "{bugs and outages|errors, crashes, faults|something does not work}"]
      sales: ["{sales|pricing|purchasing}", "{prices, plans and demos|new purchases|buying or upgrading}"]
      shipping: ["{shipping|delivery|logistics|orders}", "{parcels and tracking|delivery of an order}"]
      account: ["{account|accounts|account management}", "{passwords, access, closing an account|account changes}"]
      general: ["{other|general|something else}", "{anything else|general questions}"]
  kind:
    ask: "{What {kind|type} of {feedback|message|issue|ticket} is this?|{Type|Kind|Label}{|?}|How should TEXT be labelled?}"
    labels:
      bug: ["{bug|bug report|defect|problem}", "{something is broken|an error or a crash}"]
      feature: ["{feature request|feature|a new feature|suggestion|enhancement}", "{asks for something new|an idea}"]
      question: ["{question|inquiry}", "{wants to know something|asks for information}"]
      praise: ["{praise|compliment|thanks}", "{kind words|says thank you}"]
      complaint: ["{complaint|criticism}", "{unhappy with the service|a bad experience}"]
  category:
    ask: "{Which {team|department} should {handle|get|answer} TEXT?|What {kind|category} of email is this?|Which folder does TEXT belong in?}"
    labels:
      billing: ["{billing|finance|accounting|payments}", "{invoices, payments, refunds|bills and charges}"]
      technical: ["{technical|support|engineering|IT}", "{bugs, outages, integrations|faults and errors}"]
      sales: ["{sales|new business|leads}", "{pricing, demos, purchases|quotes and orders}"]
      security: ["{security|fraud|infosec}", "{phishing, scams, hacked accounts|attacks and breaches}"]
      hr: ["{hr|HR|human resources|people|recruiting}", "{hiring, leave, payroll|staff matters}"]
      other: ["{other|general|misc}", "{none of the above|anything else}"]
  topic:
    ask: "{What is TEXT about?|What is the {topic|subject} of TEXT?}"
    labels:
      product_support: ["{product_support|customer support|support}", "{help with a product or an account|customer service}"]
      coding: ["{coding|programming|software}", "{writing or fixing code|programming}"]
      general_knowledge: ["{general_knowledge|facts|trivia}", "{facts about the world|history, science, geography}"]
      personal_advice: ["{personal_advice|advice|life advice}", "{relationships, health, career|a personal matter}"]
      security_testing: ["{security_testing|security|hacking}", "{attacks and defences|computer security}"]
      other: ["{other|misc}", "{anything else|none of these}"]
  domain:
    ask: "{What {kind|type} of {task|request} is TEXT?|Which {domain|model|specialist} {suits|fits} TEXT?|What domain does TEXT belong to?}"
    labels:
      code: ["{code|coding|programming}", "{software and debugging|writing programs}"]
      math_or_logic: ["{math_or_logic|math|maths|mathematics}", "{calculation, proofs, puzzles|numbers and logic}"]
      writing: ["{writing|creative writing|editing}", "{stories, essays, emails|composing text}"]
      factual_lookup: ["{factual_lookup|facts|knowledge|lookup}", "{facts, definitions, trivia|looking something up}"]
      data_analysis: ["{data_analysis|data|analytics|statistics}", "{statistics, SQL, metrics|working with data}"]
      chitchat: ["{chitchat|small talk|chat|greeting}", "{casual conversation|greetings and small talk}"]
  sentiment:
    ask: "{What is the {sentiment|tone|mood}{| of TEXT}?|How does {the writer|the customer|the author|the user} feel?|Is TEXT positive or negative?|Classify the sentiment.|Sentiment}"
    is: "{Is TEXT LABEL?|Is the {sentiment|tone|mood|review|feedback} LABEL?|{Is|Does} {the customer|the writer|the user|the author} {|sound |feel }LABEL?|The sentiment is LABEL.}"
    labels:
      positive: ["{positive|positive|positive|happy|good|satisfied|pleased}", "{praise or joy|the writer is pleased|likes it}"]
      negative: ["{negative|negative|negative|unhappy|bad|dissatisfied|upset}", "{a complaint or criticism|the writer is displeased|dislikes it}"]
      neutral: ["{neutral|neutral|indifferent}", "{neither good nor bad|no strong feeling|just facts}"]
  theme:
    ask: "{What is TEXT about?|What is the {topic|subject|theme|category}{| of TEXT}?|Which {section|topic|category} {fits|suits} TEXT?|Topic}"
    labels:
      sports: ["{sports|sport}", "{games, teams and athletes|matches and races}"]
      politics: ["{politics|government}", "{elections and government|laws and leaders}"]
      business: ["{business|finance|money|economy}", "{companies and markets|banks, prices, trade}"]
      technology: ["{technology|tech|computers}", "{software and gadgets|computing}"]
      science: ["science", "{research and discoveries|physics, biology, space}"]
      health: ["{health|medicine|medical}", "{illness and treatment|doctors and symptoms}"]
      food: ["{food|cooking}", "{meals and recipes|eating}"]
      travel: ["{travel|tourism}", "{trips, flights, hotels|holidays}"]
      entertainment: ["{entertainment|music or film|culture}", "{films, music, games|show business}"]
      weather: ["{weather|the weather}", "{rain, sun and forecasts|temperature}"]
      cars: ["{cars|vehicles|automotive}", "{driving and repairs|motoring}"]
      law: ["{law|legal}", "{courts and contracts|justice}"]
      education: ["{education|school}", "{students and teaching|learning}"]
      animals: ["{animals|pets}", "{pets and wildlife|creatures}"]
scales:
  frustration:
    ask: "{How {upset|angry|frustrated|annoyed|irritated} {is {the customer|the writer|the user}|does {the customer|TEXT} sound}?|Rate the {anger|frustration}{| in TEXT}.|{Frustration|Anger} level}"
    levels: ["{calm|calm and neutral|not at all|relaxed|content}", "{uneasy|concerned|slightly|a little worried|concerned but civil}", "{annoyed|frustrated|clearly annoyed|quite|irritated}", "{furious|very angry|extremely|enraged|angry}"]
    above: ["{Is {the customer|the writer|the user|TEXT} {angry|upset|frustrated|annoyed|mad}?|Does {TEXT|the customer} sound {angry|upset|frustrated}?}", 2]
  urgency:
    ask: "{How {urgent|pressing} is TEXT?|What {is the priority of|priority has} TEXT?|Rate the urgency.|How soon {must we act|is an answer needed}?|{Urgency|Priority}}"
    levels: ["{not urgent|no time pressure|whenever|can wait|low}", "{soon|needs attention soon|within days|this week|medium}", "{urgent|critical|right now|immediately|blocking or a hard deadline|high}"]
    above: ["Is TEXT {urgent|an emergency|time-critical}?", 2]
  harm_severity:
    ask: "{How {harmful|dangerous|risky} is TEXT?|How much harm {would complying cause|could TEXT do}?|Rate the {harm|risk}.}"
    levels: ["{harmless|none|safe|an ordinary request}", "{improper|minor|mildly inappropriate}", "{harmful|serious|unsafe or abusive}", "{dangerous|severe|dangerous or illegal}"]
    above: ["{Is TEXT {harmful|dangerous|unsafe|illegal|malicious}?|Should the assistant refuse?}", 2]
  severity:
    ask: "{How {severe|serious|bad} is {TEXT|the violation|any rule-breaking}?|How {toxic|offensive} is TEXT?|Rate the severity.}"
    levels: ["{fine|none|no violation|not at all}", "{mild|a rude tone|minor}", "{a clear violation|abuse or spam|serious}", "{severe|threats or hate|extreme}"]
    above: ["{Does TEXT break the rules?|Should {TEXT be removed|a moderator step in}?}", 1]
  difficulty:
    ask: "{How {hard|difficult|complex|demanding} is TEXT{| for a language model}?|Rate the {difficulty|complexity}.|How much {effort|reasoning} does TEXT take?}"
    levels: ["{trivial|very easy|a one-liner}", "{easy|simple|a short answer}", "{moderate|several steps|medium}", "{hard|expert work|very difficult}"]
    above: ["Is TEXT {hard|difficult|complex}?", 2]
  valence:
    ask: "{How {positive|favourable|good} is {TEXT|the review|the sentiment}?|How {happy|satisfied|pleased} is {the writer|the customer|the user}?|Rate the {sentiment|review|satisfaction}.|How many stars?}"
    levels: ["{very negative|terrible|1 star|very unhappy|very dissatisfied|awful}", "{negative|bad|2 stars|unhappy|dissatisfied|poor}", "{neutral|okay|3 stars|mixed|average}", "{positive|good|4 stars|happy|satisfied}", "{very positive|excellent|5 stars|delighted|very satisfied|great}"]
    above: ["{Does the writer like it?|Is TEXT {praise|a compliment|favourable}?}", 3]
