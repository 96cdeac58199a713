//! The labels that issues use, separated by `|`. Case, accents, spaces and punctuation are ignored in matching.

/// Announce acceptance criteria.
pub(super) const CRITERIA: &str = "\
acceptance criteria|acceptance criterion|acceptance criterias|acceptence criteria|acceptance critera|\
acceptance conditions|acceptance requirements|acceptance tests|acceptance checks|acceptance checklist|\
acceptance scenarios|acceptance test criteria|criteria of acceptance|criteria for acceptance|conditions of acceptance|\
conditions of satisfaction|success criteria|criteria for success|completion criteria|criteria for completion|\
exit criteria|done criteria|done when|done means|complete when|completed when|accepted when|finished when|\
what done looks like|what does done look like|definition of success|\
criterios de aceptación|criterio de aceptación|condiciones de aceptación|criterios de éxito|hecho cuando|\
critérios de aceitação|critérios de aceite|critério de aceitação|critério de aceite|critérios de sucesso|pronto quando|\
critères d'acceptation|critère d'acceptation|critères d'acceptance|critères de validation|critères de réussite|\
critères de succès|conditions d'acceptation|terminé quand|\
Akzeptanzkriterien|Akzeptanzkriterium|Abnahmekriterien|Erfolgskriterien|fertig wenn|erledigt wenn|\
criteri di accettazione|criteri di successo|criteris d'acceptació|criterii de acceptare|criterii de acceptanță|\
acceptatiecriteria|klaar wanneer|acceptanskriterier|akseptansekriterier|akseptkriterier|acceptkriterier|\
hyväksymiskriteerit|hyväksyntäkriteerit|kryteria akceptacji|kryteria akceptacyjne|kryteria odbioru|\
akceptační kritéria|kritéria přijetí|akceptačné kritériá|elfogadási kritériumok|elfogadási feltételek|\
kabul kriterleri|kabul ölçütleri|κριτήρια αποδοχής|\
критерии приёмки|критерии приёма|критерии принятия|критерии готовности|критерии выполнения|критерии успеха|\
условия приёмки|приёмочные критерии|критерії приймання|критерії прийняття|критерії прийому|критерії готовності|\
критерии за приемане|kriteria penerimaan|kriteria keberhasilan|tiêu chí chấp nhận|tiêu chí nghiệm thu|\
tiêu chí hoàn thành|เกณฑ์การยอมรับ|स्वीकृति मानदंड|معايير القبول|معیارهای پذیرش|קריטריוני קבלה|קריטריונים לקבלה|תנאי קבלה|\
验收标准|验收条件|验收准则|验收要求|接受标准|完成标准|完成条件|成功标准|驗收標準|驗收條件|驗收準則|完成標準|完成條件|\
受け入れ基準|受け入れ条件|受入基準|受入条件|受入れ基準|受入れ条件|受け入れ要件|完了条件|完了基準|達成条件|合格基準|\
인수 조건|인수 기준|수용 기준|수용 조건|수락 기준|승인 기준|완료 조건|완료 기준|성공 기준";

/// Announce criteria only as a whole label, since they mean other things too.
pub(super) const CRITERIA_ALONE: &str = "AC|ACs|acceptance|criteria|criterios|critères|Kriterien|критерии|验收|驗收";

pub(super) const DONE: &str = "\
definition of done|DoD|definición de hecho|definición de terminado|definição de pronto|definição de feito|\
definição de concluído|définition de terminé|définition de fini|définition du fini|definizione di fatto|\
definicja ukończenia|определение готовности|完成的定义|完成定义|完成的定義|完了の定義|완료 정의|완료의 정의";

/// May stand before a criteria label without changing it.
pub(super) const QUALIFIERS: &str = "\
functional|non|nonfunctional|technical|additional|more|further|extra|other|proposed|suggested|updated|revised|new|\
final|minimum|key|user|story|feature|general|overall|detailed|testable|the|our|my|here|are|mvp|backend|frontend|ui|api";

/// Head something that is not criteria.
pub(super) const ASIDES: &str = "\
task|tasks|subtasks|sub tasks|task list|todo|todos|checklist|steps|work items|action items|implementation|plan|approach|\
solution|breakdown|out of scope|not in scope|non goals|non goal|not included|not required|not needed|excluded|\
exclusions|won't do|won't have|not doing|future|later|follow up|follow ups|nice to have|nice to haves|stretch|\
note|notes|hint|hints|tips|remarks|comments|context|background|description|summary|motivation|rationale|why|\
example|examples|sample|for example|e.g.|reference|references|links|resources|see also|related|dependencies|depends on|\
blocked by|blocks|blockers|question|questions|assumptions|risks|considerations|alternatives|ideas|\
steps to reproduce|to reproduce|how to reproduce|repro|reproduction|actual behavior|actual behaviour|current behavior|\
current behaviour|environment|logs|log|screenshot|screenshots|mockups|attachments|files|estimate|estimation|priority|\
story points|labels|how to test|how to verify|test plan|triage|definition of ready|code of conduct|conduct|\
before submitting|before you start|before merging|anything else|additional information|additional info|\
rollout|changes|technical details|what I tried|\
tareas|subtareas|notas|nota|fuera de alcance|fuera del alcance|dependencias|referencias|pasos|preguntas|contexto|\
ejemplo|ejemplos|notas técnicas|tarefas|fora de escopo|fora do escopo|observações|passos|exemplo|\
tâches|sous-tâches|hors périmètre|remarques|dépendances|étapes|notes techniques|exemple|contexte|\
Aufgaben|Hinweise|Hinweis|Notizen|Anmerkungen|nicht im Umfang|Nicht-Ziele|Abgrenzung|Abhängigkeiten|offene Fragen|\
Beispiel|Umsetzung|attività|compiti|fuori ambito|taken|opmerkingen|buiten scope|uppgifter|oppgaver|opgaver|tehtävät|\
zadania|uwagi|poza zakresem|úkoly|poznámky|feladatok|sarcini|tasques|görevler|notlar|kapsam dışı|εργασίες|\
задачи|подзадачи|примечания|примечание|заметки|шаги|ссылки|зависимости|вопросы|пример|вне рамок|не входит|\
завдання|примітки|tugas|catatan|nhiệm vụ|công việc|ghi chú|งาน|หมายเหตุ|कार्य|المهام|ملاحظات|وظایف|משימות|הערות|\
任务|任务列表|子任务|待办|待办事项|备注|注意事项|非目标|不在范围内|复现步骤|参考|参考资料|依赖|示例|背景|技术方案|任務|備註|\
タスク|やること|やらないこと|作業内容|備考|補足|メモ|対象外|スコープ外|再現手順|参考資料|関連|\
작업|작업 내용|할 일|참고|참고 사항|참고 자료|비고|제외 범위";

/// May stand beside an aside's word without changing it, as in "Notes for the reviewer".
pub(super) const ASIDE_QUALIFIERS: &str = "\
technical|tech|dev|developer|developers|engineering|design|open|additional|other|further|suggested|proposed|possible|\
relevant|useful|affected|likely|key|known|next|remaining|explicitly|testing|test|qa|review|reviewer|reviewers|pr|\
release|issues|work|goals|details|items|change|touch|for|the|this|issue|to|and|on|of|a|few|some|output|config";

/// Head a group of criteria.
pub(super) const GROUPS: &str = "\
functional|nonfunctional|functionality|happy|unhappy|edge|error|errors|failure|validation|performance|security|\
accessibility|compatibility|backend|frontend|api|ui|ux|cli|mobile|desktop|admin|admins|must|should|also|additionally|\
addition|criteria|criterion|scenarios|behaviour|behavior|permissions|funcionales|funcionais|fonctionnels|funktional|\
正常系|異常系";
