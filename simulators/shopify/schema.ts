const page = "first: Int, after: String";
const connection = (type: string) => `type ${type}Connection { nodes: [${type}!]!, pageInfo: PageInfo! }`;
const owner = "id: ID!, updatedAt: DateTime!, metafield(namespace: String, key: String!): Metafield";

/**
 * The part of the Admin API that the simulator serves. `npm run check:shopify` proves it a subset of Shopify's published
 * schema with nothing deprecated, so a query that passes here is valid there.
 */
export const typeDefinitions = `
schema { query: QueryRoot, mutation: Mutation }
scalar DateTime scalar Decimal scalar Money scalar UnsignedInt64 scalar URL

enum CountryCode { DE FR GB JP US }
enum CurrencyCode { EUR GBP JPY USD }
enum CustomerState { DECLINED DISABLED ENABLED INVITED }
enum CustomerEmailAddressMarketingState { INVALID NOT_SUBSCRIBED PENDING SUBSCRIBED UNSUBSCRIBED }
enum CustomerEmailMarketingState { INVALID NOT_SUBSCRIBED PENDING REDACTED SUBSCRIBED UNSUBSCRIBED }
enum CustomerMarketingConsentState { NEVER_SUBSCRIBED PENDING REDACTED SUBSCRIBED UNSUBSCRIBED }
enum CustomerMarketingOptInLevel { CONFIRMED_OPT_IN SINGLE_OPT_IN UNKNOWN }
enum OrderDisplayFinancialStatus { AUTHORIZED EXPIRED PAID PARTIALLY_PAID PARTIALLY_REFUNDED PENDING REFUNDED VOIDED }
enum OrderDisplayFulfillmentStatus { FULFILLED PARTIALLY_FULFILLED UNFULFILLED }
enum ProductStatus { ACTIVE ARCHIVED DRAFT UNLISTED }
${["Customer", "Order", "Product", "Collection"].map((type) => `enum ${type}SortKeys { ID UPDATED_AT }`).join("\n")}

interface Node { id: ID! }
interface Media { preview: MediaPreviewImage }
type MediaImage implements Media { preview: MediaPreviewImage }
type MediaPreviewImage { image: Image }
type Image { url: URL! }
type PageInfo { hasNextPage: Boolean!, endCursor: String }
type Count { count: Int! }
type MoneyV2 { amount: Decimal!, currencyCode: CurrencyCode! }
type MoneyBag { shopMoney: MoneyV2! }
type Metafield { value: String! }
type Shop { id: ID!, name: String!, myshopifyDomain: String! }
type AccessScope { handle: String! }
type AppInstallation { accessScopes: [AccessScope!]! }
type MailingAddress {
  company: String, address1: String, address2: String, city: String, province: String, zip: String
  countryCodeV2: CountryCode
}
${["Customer", "Order", "Product", "Collection", "LineItem", "ProductVariant"].map(connection).join("\n")}

type CustomerEmailAddress {
  emailAddress: String!, marketingState: CustomerEmailAddressMarketingState!
  marketingOptInLevel: CustomerMarketingOptInLevel, marketingUpdatedAt: DateTime
}
type CustomerSmsMarketingConsent { state: CustomerMarketingConsentState! }
type CustomerPhoneNumber { phoneNumber: String!, smsMarketingConsent: CustomerSmsMarketingConsent! }
type Customer implements Node {
  ${owner}, createdAt: DateTime!, tags: [String!]!
  firstName: String, lastName: String, displayName: String!, locale: String!, state: CustomerState!, note: String
  defaultEmailAddress: CustomerEmailAddress, defaultPhoneNumber: CustomerPhoneNumber, defaultAddress: MailingAddress
  amountSpent: MoneyV2!, numberOfOrders: UnsignedInt64!, lastOrder: Order
}

type LineItem {
  id: ID!, title: String!, sku: String, quantity: Int!, currentQuantity: Int!, product: Product, variant: ProductVariant
  originalUnitPriceSet: MoneyBag!, discountedUnitPriceSet: MoneyBag!, discountedUnitPriceAfterAllDiscountsSet: MoneyBag!
}
type Order implements Node {
  ${owner}, createdAt: DateTime!, tags: [String!]!
  name: String!, email: String, phone: String, customer: Customer, test: Boolean!
  processedAt: DateTime!, cancelledAt: DateTime, discountCodes: [String!]!, billingAddress: MailingAddress
  displayFinancialStatus: OrderDisplayFinancialStatus, displayFulfillmentStatus: OrderDisplayFulfillmentStatus!
  totalPriceSet: MoneyBag!, currentTotalPriceSet: MoneyBag!, lineItems(${page}): LineItemConnection!
}

type ProductPriceRangeV2 { minVariantPrice: MoneyV2!, maxVariantPrice: MoneyV2! }
type ProductVariant { id: ID!, title: String!, sku: String, price: Money!, compareAtPrice: Money, inventoryQuantity: Int }
type Product implements Node {
  ${owner}, createdAt: DateTime!, tags: [String!]!
  title: String!, handle: String!, description: String!, status: ProductStatus!, vendor: String!, productType: String!
  onlineStoreUrl: URL, featuredMedia: Media, priceRangeV2: ProductPriceRangeV2!, totalInventory: Int!
  variants(${page}): ProductVariantConnection!, collections(${page}): CollectionConnection!
}
type Collection implements Node { ${owner}, title: String!, handle: String!, description: String!, image: Image }

input CustomerIdentifierInput { emailAddress: String, phoneNumber: String }
type QueryRoot {
  shop: Shop!, currentAppInstallation: AppInstallation!, node(id: ID!): Node, nodes(ids: [ID!]!): [Node]!
  customerByIdentifier(identifier: CustomerIdentifierInput!): Customer
  ${["Customer", "Order", "Product", "Collection"]
    .map((type) => [`${type.toLowerCase()}s`, type])
    .map(
      ([name, type]) => `${name}(${page}, query: String, sortKey: ${type}SortKeys): ${type}Connection!
        ${name}Count(limit: Int): Count`,
    )
    .join("\n")}
}

type UserError { message: String! }
type MetafieldsSetUserError { message: String! }
type CustomerEmailMarketingConsentUpdateUserError { message: String! }
type TagsAddPayload { userErrors: [UserError!]! }
type TagsRemovePayload { userErrors: [UserError!]! }
type MetafieldsSetPayload { userErrors: [MetafieldsSetUserError!]! }
type CustomerEmailMarketingConsentUpdatePayload { userErrors: [CustomerEmailMarketingConsentUpdateUserError!]! }
input MetafieldsSetInput { ownerId: ID!, namespace: String, key: String!, type: String, value: String! }
input CustomerEmailMarketingConsentInput { marketingState: CustomerEmailMarketingState! }
input CustomerEmailMarketingConsentUpdateInput {
  customerId: ID!, emailMarketingConsent: CustomerEmailMarketingConsentInput!
}
input CustomerInput { email: String }
input CustomerDeleteInput { id: ID! }
type CustomerCreatePayload { customer: Customer, userErrors: [UserError!]! }
type CustomerDeletePayload { userErrors: [UserError!]! }
type CustomerRequestDataErasureUserError { message: String! }
type CustomerRequestDataErasurePayload { userErrors: [CustomerRequestDataErasureUserError!]! }
type Mutation {
  customerRequestDataErasure(customerId: ID!): CustomerRequestDataErasurePayload
  customerCreate(input: CustomerInput!): CustomerCreatePayload
  customerDelete(input: CustomerDeleteInput!): CustomerDeletePayload
  tagsAdd(id: ID!, tags: [String!]!): TagsAddPayload
  tagsRemove(id: ID!, tags: [String!]!): TagsRemovePayload
  metafieldsSet(metafields: [MetafieldsSetInput!]!): MetafieldsSetPayload
  customerEmailMarketingConsentUpdate(
    input: CustomerEmailMarketingConsentUpdateInput!
  ): CustomerEmailMarketingConsentUpdatePayload
}
`;
