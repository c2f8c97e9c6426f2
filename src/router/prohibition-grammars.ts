// How each language forbids something: by a negative command, or by denying a wish or a need. An example stands above
// each pattern.
import type { Language } from "../core/search/languages.ts";

/**
 * Each pattern is tried on one clause in lower case, and the prohibition runs from its match to the clause's end.
 * What the match holds outside its groups is the forbidding, so a group marks words that belong to the action.
 */
type Patterns = readonly string[];

const WORD = "[\\p{L}\\p{N}'-]{1,40}";
/** Up to so many words, each with the space after it. */
const upTo = (count: number, except = "$"): string => `(?:(?!(?:${except}) )${WORD} ){0,${count}}?`;

const EN_LEAD =
  "^(?:(?:please|pls|plz|just|so|oh|ok|okay|no|yes|wait|actually|hey|hi|hello|now|also|then|sorry|kindly|there|thanks|i said|i told you|i repeat) ){0,4}";
const EN_DONT = "(?:don'?t|do not)";
const EN_ADVERB = "(?:(?:really|actually|even|ever|currently|necessarily) )?";
/** After "don't" these report, with the "I" left out, or else insist. */
const EN_NO_COMMAND =
  "(?!(?:know|understand|see|have|recogni[sz]e|remember|recall|think|like|get|seem|work|forget|hesitate|worry|mind|let me forget|i|we|they|you (?!dare)\\S+)(?: |$))";
const EN: Patterns = [
  // I don't want a refund
  `(?:${EN_DONT}|no longer|never|wouldn'?t|would not|won'?t|will not|doesn'?t|does not) ${EN_ADVERB}(?:want|wanna|wish|need|require|intend|plan|be needing)(?! to (?:forget|miss))(?: (?:you|anyone))?(?: to| for)?`,
  // Don't cancel it
  `${EN_LEAD}${EN_DONT}(?: you dare| ever)? ${EN_NO_COMMAND}`,
  // In a run-on sentence, a command is a "don't" with no subject before it and an object after its verb.
  `(?<!\\b(?:i|we|they|you|u|who|which|that|people|why) (?:\\S+ )?|s )${EN_DONT} ${EN_NO_COMMAND}(?=\\S+ (?:it|me|my|our|the|this|that|anything)(?: |$))`,
  // Please don't cancel it
  `(?:please|whatever you do|(?:sure|that) you) (?:${EN_DONT}|didn'?t|never|not) ${EN_NO_COMMAND}`,
  // Never cancel it
  `${EN_LEAD}never(?: ever)? (?!(?:\\S+ed|\\S+en|got|came|had|made|saw|sent|went|paid|heard|was|did|mind)(?: |$))`,
  // I don't think I want a refund
  `${EN_DONT} think (?:i|we) (?:want|need)(?: to)?`,
  // I'd rather not cancel
  "(?:rather|prefer|better|let'?s|(?:can|could|would|will) you) (?:you )?(?:not|didn'?t|don'?t)(?: to)?",
  // I wouldn't like a refund
  "(?:wouldn'?t|would not) like(?: to)?",
  // I'm not asking for a refund
  "not (?:asking|looking|trying|wanting|planning|here|interested|ready) (?:you )?(?:for|to|in|on)",
  // I'm not going to cancel
  "(?:i'?m|i am|we'?re|we are) not (?:going to|requesting|after|(?=cancell?ing|returning|closing))",
  // I never asked for a refund
  "(?:didn'?t|did not|never) (?:ask(?:ed)?|tell|told) (?:you to|to|for)",
  // I decided not to cancel
  "not to(?! sure)",
  // I refuse a refund
  "(?:i|we) (?:won'?t|will not|refuse(?: to)?|forbid(?: you to)?|decline) (?!(?:be|have|get|make|receive|pay|know|wait) )",
  // I didn't mean to cancel
  "(?:didn'?t|did not) (?:mean|intend|want) to(?= (?:cancel|delete|close|remove))",
  // I'd be grateful if you didn't cancel
  "(?:appreciate|grateful|prefer)(?: it)? if you (?:didn'?t|did not|don'?t|do not)",
  // No need to cancel
  "no (?:need|reason|wish|intention) (?:for you )?(?:to|for|of)",
  // You must not cancel
  "you (?:(?:should|must|may|need) (?:not|never)|(?:should|must|need)n'?t|(?:don'?t|do not) have to)(?! have)",
  // My order should not be cancelled
  `^(${upTo(5)})(?:(?:should|must) (?:not|never)|(?:should|must)n'?t) be (?=\\S+ed(?: |$))`,
  // Make sure my order isn't cancelled
  `(?:make sure|ensure)(?: that)? (${upTo(4)})(?:is not|isn'?t|(?:does not|doesn'?t) get) (?=\\S+ed(?: |$))`,
  // A refund isn't needed
  `^(${upTo(5)})(?:is not|isn'?t|are not|aren'?t|(?:will not|won'?t) be|is no longer|not) (?:needed|necessary|required|wanted)`,
  // No refund needed
  `^no (${upTo(3)})(?:is )?(?:needed|necessary|required|wanted)`,
  // No refund, please
  `^(?:please )?no (?:more )?(${WORD}),? (?:please|thanks|thank you|for me)$`,
  // Please no emails
  `^please no(?: more)?`,
  // Not a refund
  "^not(?= (?:a|an|the|my|for) (?!clue|problem|chance))",
  // Instead of a refund
  "(?:instead of|rather than|refrain from|hold off(?: on)?|under no circumstances(?: should you)?|on no account)",
  // Without cancelling it
  "without(?= \\S+ing(?: |$))",
  // Stop sending emails
  `${EN_LEAD}(?:stop|quit|avoid)(?= \\S+ing(?: |$))`,
];

const DE_NOT = "(?:nicht|nie|niemals|kein(?:e[mnrs]?)?|keinesfalls)";
/** With one of these, a clause states or asks something. */
const DE_STATES =
  "ich|wir|kann|können|konnte|lässt|ist|sind|war|wird|werden|wurde|wurden|hat|habe?|haben|finde|sehe|bekomme|komme|verstehe|weiß|warum|wieso|leider|noch|wissen";
const DE: Patterns = [
  // Ich möchte keine Erstattung
  `(?:will|wollen|möchte|möchten|brauche|brauchen|benötige|wünsche) (${upTo(5, "wissen|warum|ob")})${DE_NOT}`,
  // Die Bestellung soll nicht storniert werden
  `^(${upTo(4)})(?:soll|sollen|sollte|darf|dürfen) (${upTo(4)})${DE_NOT}`,
  // Stornieren Sie sie nicht
  `^(?:bitte )?(?!(?:${DE_STATES}) )(\\p{L}+e?n) sie (${upTo(5)})${DE_NOT}`,
  // Storniere den Auftrag nicht
  `^(?:bitte )?(?!(?:${DE_STATES}|meine|die|eine|diese) )(\\p{L}*[^t ] (?:bitte|meine?n?|die|das|den|es|mir|mich) ${upTo(4, DE_STATES)})${DE_NOT}`,
  // Nicht stornieren
  `^(${upTo(4, DE_STATES)})(?:nicht|niemals) (?=(?!\\p{L}*ge|erhalten|bekommen|vergessen)\\p{L}+(?:en|ern)(?:,? bitte)?$)`,
  // Bitte keine Erstattung
  `^(${upTo(4)})bitte (${upTo(4, DE_STATES)})${DE_NOT}`,
  // Auf keinen Fall stornieren
  `^(${upTo(4)})(?:auf keinen fall|nicht (?:nötig|notwendig|erforderlich))`,
  // Keine Erstattung, danke
  `^keine?n? (${WORD}),? (?:bitte|danke|nötig)$`,
  // Statt einer Erstattung
  "(?:anstatt|statt|anstelle)",
];

const ES_PRONOUNS = "(?:(?:me|nos|le|les|lo|la|los|las) ){0,2}";
/** A command ends in -e or -es, as these forms of other verbs do when they only report. */
const ES_REPORTS =
  "(?:se|me|le|les|es|he|te|de|en|hay|fue|pude|este|(?:pued|tien|aparec|recib|sirv|abr|exist|reconoc|permit|respond|sal|vien|quier|hac|sab|le|enciend|sub|coincid|entiend|parec|dic|olvid)e[sn]?)";
const ES: Patterns = [
  // No quiero un reembolso
  "no (?:(?:me|lo|la) )?(?:quiero|queremos|quisiera|necesito|necesitamos|deseo|interesa|hace falta|es necesario)(?: que)?",
  // Prefiero no cancelar
  "(?:prefiero|preferiría|pido|mejor) (?:que )?no",
  // No canceles mi pedido
  `^(?:por favor |que )?(?:no|nunca) ${ES_PRONOUNS}(?!${ES_REPORTS}(?: |$))(?=(?:\\p{L}+(?:e[sn]?|éis|[aei]r(?:l[oa])?)|(?:hag|devuelv|suspend|pong|deteng|añad)a[sn]?)(?: |,|$))`,
  // En vez de cancelar
  "(?:en vez de|en lugar de|sin(?= \\p{L}+[aei]r ))",
];

const PT_REPORTS =
  "(?:se|me|de|tem|vem|(?:pod|consegu|aparec|receb|abr|serv|exist|reconhec|permit|respond|sab|parec)e[sm]?)";
const PT: Patterns = [
  // Não quero um reembolso
  "n[ãa]o (?:quero|queremos|preciso|precisa|desejo|é (?:preciso|necessário))(?: que| de)?",
  // Prefiro não cancelar
  "prefiro (?:que )?n[ãa]o",
  // Não cancele o pedido
  `^(?:por favor )?(?:n[ãa]o|nunca) (?:(?:me|o|a|os|as) )?(?!${PT_REPORTS}(?: |$))(?=(?:\\p{L}+(?:e[sm]?|[aei]r)|(?:faç|devolv|suspend|exclu|remov)a[sm]?)(?: |,|$))`,
  // Em vez de cancelar
  "(?:em vez de|ao invés de|sem(?= \\p{L}+[aei]r ))",
];

const FR_NOT = "(?:surtout |absolument )?(?:pas|plus|jamais|aucune?|rien)";
const FR: Patterns = [
  // Je ne veux pas de remboursement
  `(?:veux|voulons|voudrais|souhaite|souhaitons|désire|demande) ${FR_NOT}(?: de| que)?`,
  // Pas besoin de rembourser
  "(?:(?:pas|plus) (?:besoin|la peine|question)|inutile)(?: de)?",
  // N'annulez pas ma commande
  `^(?:s'il (?:vous|te) pla[iî]t |svp |surtout )?(?:ne |n')(?:(?:me|le|la|les) |[ml]'){0,2}(?!fonctionne|marche|arrive|trouve|passe|oublie|hésite)(\\p{L}+(?:ez|es?)) ${FR_NOT}`,
  // Annulez pas ma commande
  `^(?!avez|pouvez)(\\p{L}+ez) ${FR_NOT}`,
  // Ne pas annuler
  "ne (?:surtout )?(?:pas|jamais) (?!avoir|être|pouvoir)",
  // Il ne faut pas annuler
  `(?:il ne faut|vous ne devez) ${FR_NOT}`,
  // Pas de remboursement, merci
  `^pas d(?:e |')(${WORD}),? (?:merci|svp|s'il (?:vous|te) pla[iî]t)$`,
  // Au lieu de rembourser
  "(?:au lieu de|plutôt que|sans(?= \\p{L}+er ))",
];

const IT: Patterns = [
  // Non voglio un rimborso
  "non (?:(?:mi|lo|la) )?(?:voglio|vogliamo|vorrei|desidero|serve|occorre|interessa|ho bisogno|c'è bisogno|è necessario|dovete|devi)(?: di| che)?",
  // Preferisco non annullare
  "(?:preferisco|preferirei|prego di|chiedo di) (?:che )?non",
  // Non annullare l'ordine
  "^(?:per favore |per piacere )?non (?:(?:mi|lo|la) )?(?!appare|compare|avete|potete|siete|dimentica)(?=(?:\\p{L}+(?:[aei]re|(?:[aei]r|[aei]te)(?:l[oa]|mi)|[aei]te)|annulli|cancelli|rimborsi|chiuda|faccia)(?: |,|$))",
  // Invece di annullare
  "(?:invece di|anziché|senza(?= \\p{L}+[aei]re ))",
];

const NL_NOT = "(?:niet|geen|nooit)";
const NL_STATES =
  "ik|we|wij|kan|kun|kunnen|is|zijn|was|wordt|werd|heb|heeft|hebben|zie|vind|krijg|weet|snap|waarom|nog|weten";
const NL: Patterns = [
  // Ik wil geen terugbetaling
  `(?:wil|willen|hoef|hoeft|hoeven|liever) (${upTo(5, "weten|waarom|of")})${NL_NOT}`,
  // Geen terugbetaling nodig
  `${NL_NOT} (${upTo(3)})nodig`,
  // Annuleer mijn bestelling niet
  `^(?:alsjeblieft |alstublieft )?(?!(?:${NL_STATES}) )(\\p{L}*[^t ] (?:mijn|de|het|dit|die|me|mij|alsjeblieft|alstublieft) ${upTo(4, NL_STATES)})${NL_NOT}`,
  // Niet annuleren
  `^(${upTo(4, NL_STATES)})(?:niet|nooit) (?=(?!\\p{L}*ge|ontvangen|vergeten)\\p{L}+en(?:,? (?:alsjeblieft|alstublieft|aub))?$)`,
  // In plaats van annuleren
  "in plaats van",
];

/** The conjunctions are the words that start a new clause, parted by bars. */
export const GRAMMARS = new Map<Language, { patterns: Patterns; conjunctions: string }>([
  ["en", { patterns: EN, conjunctions: "and|but|because|since|so" }],
  ["de", { patterns: DE, conjunctions: "und|aber|sondern|weil" }],
  ["es", { patterns: ES, conjunctions: "y|pero|sino|porque" }],
  ["fr", { patterns: FR, conjunctions: "et|mais|parce que" }],
  ["it", { patterns: IT, conjunctions: "e|ma|perché" }],
  ["nl", { patterns: NL, conjunctions: "en|maar|omdat" }],
  ["pt", { patterns: PT, conjunctions: "e|mas|porque" }],
]);
