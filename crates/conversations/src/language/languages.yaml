# The languages that can be detected. The phrases are Errand's fixed texts, translated by a model.
en:
  name: English
  iso: eng
  words: >-
    the of and to is are was were be been it its this that these those with for from on in at by as or not but
    you your we our they their he she his her i my me have has had will would can could should do does did
    what where when why how which who please thanks thank hello there about an a if all any more out up need
    want
  phrases:
    - "Approval is needed for:"
    - "Approved."
    - "Rejected."
    - "Sorry, I could not finish this."
    - "I could not finish, because some information is missing:"
    - "I could not finish, because this needs approval:"
    - "I stopped, because nobody answered."
    - "This was cancelled."
de:
  name: German
  iso: deu
  words: >-
    der die das den dem des und ist sind war nicht ein eine einen einer einem ich du sie wir ihr er es mein
    meine meiner mit von zu zum zur für auf im in am an bei aus nach auch aber oder wie was wo wann warum
    bitte danke hallo haben habe hat kann wird werden wurde noch nur sich dass wenn mir mich über um als
  phrases:
    - "Eine Freigabe ist nötig für:"
    - "Freigegeben."
    - "Abgelehnt."
    - "Leider konnte ich das nicht abschließen."
    - "Ich konnte das nicht abschließen, weil Angaben fehlen:"
    - "Ich konnte das nicht abschließen, weil dafür eine Freigabe nötig ist:"
    - "Ich habe aufgehört, weil niemand geantwortet hat."
    - "Der Vorgang wurde abgebrochen."
fr:
  name: French
  iso: fra
  words: >-
    le la les un une des du de et est sont était pas ne je tu il elle nous vous ils mon ma mes votre notre
    avec pour sur dans par en au aux ce cette ces qui que qu où quand pourquoi comment mais ou plus très merci
    bonjour à a été être avez ai suis l d j n c se son sa ses plaît
  phrases:
    - "Une approbation est nécessaire pour :"
    - "Approuvé."
    - "Refusé."
    - "Désolé, je n’ai pas pu terminer."
    - "Je n’ai pas pu terminer, car il manque des informations :"
    - "Je n’ai pas pu terminer, car ceci doit être approuvé :"
    - "Je me suis arrêté, car personne n’a répondu."
    - "La demande a été annulée."
es:
  name: Spanish
  iso: spa
  words: >-
    el la los las un una de del y es son está están fue no yo mi mis tu su sus con para por en al que qué
    dónde cuándo cómo pero o más muy gracias hola necesito quiero tengo puede puedo se lo le me este esta esto
    como hay ha han ya también favor a sin desde ser
  phrases:
    - "Se necesita aprobación para:"
    - "Aprobado."
    - "Rechazado."
    - "Lo siento, no he podido terminar."
    - "No he podido terminar porque falta información:"
    - "No he podido terminar porque esto necesita aprobación:"
    - "Me he detenido porque nadie ha respondido."
    - "Se ha cancelado."
pt:
  name: Portuguese
  iso: por
  words: >-
    o a os as um uma de do da dos das e é são está estão foi não eu meu minha seu sua você com para por pelo
    pela em no na nos nas ao à que onde quando como mas ou mais muito obrigado obrigada olá preciso quero
    tenho tem pode se este esta isso já também favor ser ele ela
  phrases:
    - "É necessária aprovação para:"
    - "Aprovado."
    - "Rejeitado."
    - "Desculpe, não consegui concluir."
    - "Não consegui concluir porque faltam informações:"
    - "Não consegui concluir porque isto precisa de aprovação:"
    - "Parei porque ninguém respondeu."
    - "O pedido foi cancelado."
it:
  name: Italian
  iso: ita
  words: >-
    il lo la i gli le un una di del della dei delle dell e è sono era non io mio mia suo sua con per su in nel
    nella al alla da dal che chi dove quando perché come ma o più molto grazie ciao vorrei ho ha hanno può si
    questo questa anche ci a l se essere
  phrases:
    - "Serve un’approvazione per:"
    - "Approvato."
    - "Rifiutato."
    - "Mi dispiace, non sono riuscito a finire."
    - "Non sono riuscito a finire perché mancano delle informazioni:"
    - "Non sono riuscito a finire perché serve un’approvazione per:"
    - "Mi sono fermato perché nessuno ha risposto."
    - "La richiesta è stata annullata."
nl:
  name: Dutch
  iso: nld
  words: >-
    de het een en is zijn was niet ik je jij u we wij ze hij mijn uw met van voor op in aan bij uit naar om te
    ook maar of hoe wat waar wanneer waarom graag bedankt hallo hebben heb heeft kan wordt worden nog dat dit
    die deze er als dan geen wel door
  phrases:
    - "Er is goedkeuring nodig voor:"
    - "Goedgekeurd."
    - "Afgewezen."
    - "Sorry, ik kon dit niet afronden."
    - "Ik kon dit niet afronden, omdat er informatie ontbreekt:"
    - "Ik kon dit niet afronden, omdat hiervoor goedkeuring nodig is:"
    - "Ik ben gestopt, omdat niemand antwoordde."
    - "Dit is geannuleerd."
sv:
  name: Swedish
  iso: swe
  words: >-
    och är var inte jag du vi de han hon min mitt mina med av för på i till från om att som det den ett en har
    hade kan ska skulle vill också men eller hur vad när varför tack hej mig sig här där så efter mycket några
    något finns blir
  phrases:
    - "Godkännande krävs för:"
    - "Godkänt."
    - "Avslaget."
    - "Tyvärr kunde jag inte slutföra detta."
    - "Jag kunde inte slutföra detta, eftersom uppgifter saknas:"
    - "Jag kunde inte slutföra detta, eftersom det kräver godkännande:"
    - "Jag avbröt, eftersom ingen svarade."
    - "Detta har avbrutits."
da:
  name: Danish
  iso: dan
  words: >-
    og er var ikke jeg du vi de han hun min mit mine med af for på i til fra om at som det den der et en har
    havde kan skal vil også men eller hvordan hvad hvor hvornår hvorfor tak hej mig dig sig her så efter meget
    nogle noget nogen bliver blev blevet være været ud op ind nu kun lidt mellem vores hvis jer mod siger får
    fået lige godt gøre end
  phrases:
    - "Der kræves godkendelse til:"
    - "Godkendt."
    - "Afvist."
    - "Beklager, jeg kunne ikke gøre dette færdigt."
    - "Jeg kunne ikke gøre det færdigt, fordi der mangler oplysninger:"
    - "Jeg kunne ikke gøre det færdigt, fordi dette kræver godkendelse:"
    - "Jeg stoppede, fordi ingen svarede."
    - "Dette blev annulleret."
nb:
  name: Norwegian
  iso: nob
  words: >-
    og er var ikke jeg du vi de han hun min mitt mine med av for på i til fra om at å som det den der et en
    har hadde kan skal vil også men eller hvordan hva hvor når hvorfor takk hei meg deg seg her så etter mye
    noen noe blir ble blitt være vært ut opp inn nå kun litt mellom vår våre hvis dere mot sier får fått like
    godt gjøre enn
  phrases:
    - "Det trengs godkjenning for:"
    - "Godkjent."
    - "Avvist."
    - "Beklager, jeg kunne ikke fullføre dette."
    - "Jeg kunne ikke fullføre, fordi det mangler opplysninger:"
    - "Jeg kunne ikke fullføre, fordi dette krever godkjenning:"
    - "Jeg stoppet, fordi ingen svarte."
    - "Dette ble avbrutt."
fi:
  name: Finnish
  iso: fin
  words: >-
    ja on ovat oli ei en minä sinä hän me minun se että kun jos mutta tai myös kuin niin mikä mitä missä
    milloin miksi miten kiitos hei olen ole voi tämä sen joka sekä kanssa vain jo nyt
  phrases:
    - "Tämä tarvitsee hyväksynnän:"
    - "Hyväksytty."
    - "Hylätty."
    - "Valitettavasti en saanut tätä valmiiksi."
    - "En saanut tätä valmiiksi, koska tietoja puuttuu:"
    - "En saanut tätä valmiiksi, koska tämä tarvitsee hyväksynnän:"
    - "Lopetin, koska kukaan ei vastannut."
    - "Tämä peruutettiin."
pl:
  name: Polish
  iso: pol
  words: >-
    i jest są był nie ja moje mój moja się z ze w we na do od dla po za o że to ten ta co gdzie kiedy dlaczego
    jak ale lub czy bardzo dziękuję proszę cześć mam może już tylko przez oraz który która które jego tym a
  phrases:
    - "Potrzebna jest zgoda na:"
    - "Zatwierdzono."
    - "Odrzucono."
    - "Niestety nie udało się tego dokończyć."
    - "Nie udało się dokończyć, ponieważ brakuje informacji:"
    - "Nie udało się dokończyć, ponieważ wymaga to zgody:"
    - "Przerwano, ponieważ nikt nie odpowiedział."
    - "Zadanie zostało anulowane."
cs:
  name: Czech
  iso: ces
  words: >-
    a je jsou byl byla bylo není jsem jsme já moje můj se si s z ze v ve na do od pro po za o k že to ten co
    kde kdy proč jak ale nebo velmi děkuji prosím ahoj mám může už jen také který která které jako při až by i
  phrases:
    - "Je potřeba schválit:"
    - "Schváleno."
    - "Zamítnuto."
    - "Bohužel se to nepodařilo dokončit."
    - "Nepodařilo se to dokončit, protože chybí informace:"
    - "Nepodařilo se to dokončit, protože je potřeba schválit:"
    - "Práce skončila, protože nikdo neodpověděl."
    - "Úkol byl zrušen."
sk:
  name: Slovak
  iso: slk
  words: >-
    a je sú bol bola bolo nie som sme ja moja môj sa si s z zo v vo na do od pre po za o k že to ten čo kde
    kedy prečo ako ale alebo veľmi ďakujem prosím ahoj mám môže už len aj ktorý ktorá ktoré pri až by
  phrases:
    - "Je potrebné schváliť:"
    - "Schválené."
    - "Zamietnuté."
    - "Žiaľ, nepodarilo sa to dokončiť."
    - "Nepodarilo sa to dokončiť, pretože chýbajú informácie:"
    - "Nepodarilo sa to dokončiť, pretože je potrebné schváliť:"
    - "Práca sa skončila, pretože nikto neodpovedal."
    - "Úloha bola zrušená."
hr:
  name: Croatian
  iso: hrv
  words: >-
    i je su bio bila nije sam smo ja moja moj se s sa iz u na do od za o da to što gdje kada zašto kako ali
    ili vrlo hvala molim imam može već samo koji koja koje kao će bi
  phrases:
    - "Potrebno je odobrenje za:"
    - "Odobreno."
    - "Odbijeno."
    - "Nažalost, ovo nije bilo moguće dovršiti."
    - "Nije bilo moguće dovršiti jer nedostaju podaci:"
    - "Nije bilo moguće dovršiti jer je potrebno odobrenje za:"
    - "Rad je zaustavljen jer nitko nije odgovorio."
    - "Zadatak je otkazan."
ro:
  name: Romanian
  iso: ron
  words: >-
    și şi si este sunt fost nu eu mea meu cu de din pentru pe în in la un o că care ce unde când cum dar sau
    mai foarte mulțumesc bună vreau am are au poate se să sa acest această al ale lui va a fi
  phrases:
    - "Este nevoie de aprobare pentru:"
    - "Aprobat."
    - "Respins."
    - "Îmi pare rău, nu am putut termina."
    - "Nu am putut termina, deoarece lipsesc informații:"
    - "Nu am putut termina, deoarece este nevoie de aprobare pentru:"
    - "M-am oprit, deoarece nu a răspuns nimeni."
    - "Cererea a fost anulată."
hu:
  name: Hungarian
  iso: hun
  words: >-
    a az és van volt nem én egy hogy ez azt is de vagy mi hol mikor miért hogyan nagyon köszönöm kérem szia
    meg már csak még ha mint kell lehet el amely
  phrases:
    - "Jóváhagyás szükséges ehhez:"
    - "Jóváhagyva."
    - "Elutasítva."
    - "Sajnos ezt nem tudtam befejezni."
    - "Nem tudtam befejezni, mert hiányzik néhány adat:"
    - "Nem tudtam befejezni, mert ehhez jóváhagyás szükséges:"
    - "Leálltam, mert senki sem válaszolt."
    - "A feladatot megszakították."
tr:
  name: Turkish
  iso: tur
  words: >-
    ve bir bu şu için ile değil var yok ben benim sen siz biz ne nerede neden nasıl ama veya çok daha
    teşekkürler lütfen merhaba mi mı mu da de olarak olan gibi kadar sonra her en ise
  phrases:
    - "Şunun için onay gerekiyor:"
    - "Onaylandı."
    - "Reddedildi."
    - "Üzgünüm, bunu tamamlayamadım."
    - "Bazı bilgiler eksik olduğu için tamamlayamadım:"
    - "Şunun için onay gerektiğinden tamamlayamadım:"
    - "Kimse yanıt vermediği için durdum."
    - "Bu işlem iptal edildi."
ca:
  name: Catalan
  iso: cat
  words: >-
    el la els les un una de del dels i és són està no jo meu meva seu seva amb per en al als que què on quan
    com però o més molt gràcies hola vull tinc pot es aquest aquesta això hi ha han també a l d va
  phrases:
    - "Cal aprovació per a:"
    - "Aprovat."
    - "Rebutjat."
    - "Ho sento, no he pogut acabar."
    - "No he pogut acabar perquè falta informació:"
    - "No he pogut acabar perquè això necessita aprovació:"
    - "M’he aturat perquè ningú no ha respost."
    - "S’ha cancel·lat."
id:
  name: Indonesian
  iso: ind
  words: >-
    dan yang di ke dari ini itu adalah tidak saya anda kami kita mereka dengan untuk pada dalam akan sudah
    bisa dapat ada apa mana kapan mengapa bagaimana tetapi atau juga terima kasih tolong halo karena oleh
    lebih
  phrases:
    - "Perlu persetujuan untuk:"
    - "Disetujui."
    - "Ditolak."
    - "Maaf, saya tidak dapat menyelesaikannya."
    - "Saya tidak dapat menyelesaikannya karena ada informasi yang kurang:"
    - "Saya tidak dapat menyelesaikannya karena ini perlu persetujuan:"
    - "Saya berhenti karena tidak ada yang menjawab."
    - "Permintaan ini dibatalkan."
tl:
  name: Tagalog
  iso: tgl
  words: >-
    ang ng mga sa na ay at ako ko ka mo siya hindi ito para kung pero ano saan bakit paano salamat po may
    aking
  phrases:
    - "Kailangan ng pag-apruba para sa:"
    - "Inaprubahan."
    - "Tinanggihan."
    - "Paumanhin, hindi ko ito natapos."
    - "Hindi ko ito natapos dahil may kulang na impormasyon:"
    - "Hindi ko ito natapos dahil kailangan nito ng pag-apruba:"
    - "Huminto ako dahil walang sumagot."
    - "Kinansela ito."
vi:
  name: Vietnamese
  iso: vie
  words: >-
    và là của không tôi bạn có được cho với trong này một những các đã sẽ để khi ở đâu gì cảm ơn xin chào
    người
  phrases:
    - "Cần phê duyệt cho:"
    - "Đã phê duyệt."
    - "Đã từ chối."
    - "Xin lỗi, tôi không thể hoàn thành việc này."
    - "Tôi không thể hoàn thành vì thiếu thông tin:"
    - "Tôi không thể hoàn thành vì việc này cần được phê duyệt:"
    - "Tôi đã dừng vì không có ai trả lời."
    - "Việc này đã bị hủy."
ru:
  name: Russian
  iso: rus
  words: >-
    и в не на я что с он она они мы вы это как по но из к у за от для о мой моя где когда почему или очень
    спасибо пожалуйста здравствуйте привет был была было есть уже только его также если чтобы а то все
  phrases:
    - "Требуется одобрение:"
    - "Одобрено."
    - "Отклонено."
    - "К сожалению, завершить не удалось."
    - "Завершить не удалось, потому что не хватает сведений:"
    - "Завершить не удалось, потому что требуется одобрение:"
    - "Работа остановлена, потому что никто не ответил."
    - "Задача отменена."
uk:
  name: Ukrainian
  iso: ukr
  words: >-
    і й та в у не на я що з із він вона вони ми ви це як по але до за від для про мій моє моя де коли чому або
    дуже дякую будь ласка привіт був була було є вже тільки його також якщо щоб а то які який
  phrases:
    - "Потрібне схвалення:"
    - "Схвалено."
    - "Відхилено."
    - "На жаль, завершити не вдалося."
    - "Завершити не вдалося, бо бракує відомостей:"
    - "Завершити не вдалося, бо потрібне схвалення:"
    - "Роботу зупинено, бо ніхто не відповів."
    - "Завдання скасовано."
bg:
  name: Bulgarian
  iso: bul
  words: >-
    и в във не на аз че с със той тя те ние вие това като по но от за да се е са ще моята къде кога защо или
    много благодаря моля здравейте беше има вече само също ако който а
  phrases:
    - "Нужно е одобрение за:"
    - "Одобрено."
    - "Отхвърлено."
    - "Съжалявам, не успях да завърша."
    - "Не успях да завърша, защото липсва информация:"
    - "Не успях да завърша, защото е нужно одобрение за:"
    - "Спрях, защото никой не отговори."
    - "Задачата е отменена."
el:
  name: Greek
  iso: ell
  phrases:
    - "Απαιτείται έγκριση για:"
    - "Εγκρίθηκε."
    - "Απορρίφθηκε."
    - "Λυπάμαι, δεν μπόρεσα να το ολοκληρώσω."
    - "Δεν μπόρεσα να το ολοκληρώσω, επειδή λείπουν πληροφορίες:"
    - "Δεν μπόρεσα να το ολοκληρώσω, επειδή απαιτείται έγκριση για:"
    - "Σταμάτησα, επειδή δεν απάντησε κανείς."
    - "Η εργασία ακυρώθηκε."
ar:
  name: Arabic
  iso: ara
  words: >-
    في من على إلى عن أن إن هذا هذه التي الذي لا ما هل أين متى كيف مع كان قد أنا هو هي شكرا مرحبا أريد و
  phrases:
    - "الموافقة مطلوبة على:"
    - "تمت الموافقة."
    - "تم الرفض."
    - "عذرًا، لم أتمكن من إكمال ذلك."
    - "لم أتمكن من الإكمال لأن بعض المعلومات ناقصة:"
    - "لم أتمكن من الإكمال لأن هذا يحتاج إلى موافقة:"
    - "توقفت لأنه لم يرد أحد."
    - "تم الإلغاء."
fa:
  name: Persian
  iso: pes
  words: >-
    و در به از که را این آن است با برای می من ما شما یک هم تا کجاست چرا سلام ممنون لطفا شده بود های
  phrases:
    - "این مورد به تأیید نیاز دارد:"
    - "تأیید شد."
    - "رد شد."
    - "متأسفم، نتوانستم این کار را تمام کنم."
    - "نتوانستم کار را تمام کنم، چون اطلاعاتی کم است:"
    - "نتوانستم کار را تمام کنم، چون این مورد به تأیید نیاز دارد:"
    - "متوقف شدم، چون کسی پاسخ نداد."
    - "این کار لغو شد."
ur:
  name: Urdu
  iso: urd
  words: >-
    کے کی کا میں ہے ہیں اور سے کو نے پر یہ وہ نہیں کیا کہاں میرا آپ شکریہ تھا
  phrases:
    - "اس کے لیے منظوری درکار ہے:"
    - "منظور ہو گیا۔"
    - "مسترد ہو گیا۔"
    - "معذرت، یہ کام مکمل نہیں ہو سکا۔"
    - "کام مکمل نہیں ہو سکا، کیونکہ کچھ معلومات موجود نہیں:"
    - "کام مکمل نہیں ہو سکا، کیونکہ اس کے لیے منظوری درکار ہے:"
    - "کام روک دیا گیا، کیونکہ کسی نے جواب نہیں دیا۔"
    - "یہ کام منسوخ کر دیا گیا۔"
he:
  name: Hebrew
  iso: heb
  phrases:
    - "נדרש אישור עבור:"
    - "אושר."
    - "נדחה."
    - "לצערי, לא הצלחתי להשלים את המשימה."
    - "לא הצלחתי להשלים את המשימה, כי חסר מידע:"
    - "לא הצלחתי להשלים את המשימה, כי נדרש אישור עבור:"
    - "עצרתי, כי איש לא ענה."
    - "המשימה בוטלה."
hi:
  name: Hindi
  iso: hin
  phrases:
    - "इसके लिए मंज़ूरी चाहिए:"
    - "मंज़ूर किया गया।"
    - "अस्वीकार किया गया।"
    - "क्षमा करें, यह काम पूरा नहीं हो सका।"
    - "काम पूरा नहीं हो सका, क्योंकि कुछ जानकारी नहीं है:"
    - "काम पूरा नहीं हो सका, क्योंकि इसके लिए मंज़ूरी चाहिए:"
    - "काम रोक दिया गया, क्योंकि किसी ने जवाब नहीं दिया।"
    - "यह काम रद्द कर दिया गया।"
bn:
  name: Bengali
  iso: ben
  phrases:
    - "এর জন্য অনুমোদন দরকার:"
    - "অনুমোদিত হয়েছে।"
    - "প্রত্যাখ্যাত হয়েছে।"
    - "দুঃখিত, আমি এটি শেষ করতে পারিনি।"
    - "কিছু তথ্য না থাকায় আমি শেষ করতে পারিনি:"
    - "এর জন্য অনুমোদন দরকার বলে আমি শেষ করতে পারিনি:"
    - "কেউ উত্তর না দেওয়ায় আমি থেমে গেছি।"
    - "এটি বাতিল করা হয়েছে।"
th:
  name: Thai
  iso: tha
  phrases:
    - "ต้องได้รับการอนุมัติสำหรับ:"
    - "อนุมัติแล้ว"
    - "ปฏิเสธแล้ว"
    - "ขออภัย ไม่สามารถดำเนินการให้เสร็จได้"
    - "ไม่สามารถดำเนินการให้เสร็จได้ เนื่องจากขาดข้อมูล:"
    - "ไม่สามารถดำเนินการให้เสร็จได้ เนื่องจากต้องได้รับการอนุมัติ:"
    - "หยุดดำเนินการแล้ว เนื่องจากไม่มีผู้ตอบ"
    - "รายการนี้ถูกยกเลิกแล้ว"
ja:
  name: Japanese
  iso: jpn
  phrases:
    - "次の操作には承認が必要です:"
    - "承認されました。"
    - "却下されました。"
    - "申し訳ありませんが、完了できませんでした。"
    - "情報が不足しているため、完了できませんでした:"
    - "承認が必要なため、完了できませんでした:"
    - "応答がなかったため、中止しました。"
    - "キャンセルされました。"
ko:
  name: Korean
  iso: kor
  phrases:
    - "다음 작업에 승인이 필요합니다:"
    - "승인되었습니다."
    - "거부되었습니다."
    - "죄송합니다. 완료하지 못했습니다."
    - "정보가 부족하여 완료하지 못했습니다:"
    - "승인이 필요하여 완료하지 못했습니다:"
    - "응답이 없어 중단했습니다."
    - "취소되었습니다."
zh:
  name: Chinese
  iso: cmn
  phrases:
    - "以下操作需要批准："
    - "已批准。"
    - "已拒绝。"
    - "抱歉，未能完成。"
    - "因缺少信息，未能完成："
    - "因以下操作需要批准，未能完成："
    - "因无人回复，已停止。"
    - "已取消。"
ta: {name: Tamil, iso: tam}
te: {name: Telugu, iso: tel}
kn: {name: Kannada, iso: kan}
ml: {name: Malayalam, iso: mal}
gu: {name: Gujarati, iso: guj}
pa: {name: Punjabi, iso: pan}
si: {name: Sinhala, iso: sin}
km: {name: Khmer, iso: khm}
my: {name: Burmese, iso: mya}
ka: {name: Georgian, iso: kat}
hy: {name: Armenian, iso: hye}
am: {name: Amharic, iso: amh}
