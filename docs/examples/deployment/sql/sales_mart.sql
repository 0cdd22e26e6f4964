-- One row for each shop, product and day. Running it again replaces the day.
begin;

delete from mart.sales where day = '{{ ds }}';

insert into mart.sales (day, shop_id, product_id, units, revenue, refunded, visits)
with paid_orders as (
    select
        orders.shop_id,
        orders.product_id,
        orders.quantity,
        payments.amount
    from raw.orders
    join raw.payments using (order_id)
    where payments.status = 'settled'
      and orders.placed_at >= '{{ data_interval_start }}'
      and orders.placed_at < '{{ data_interval_end }}'
),

refunds as (
    select
        shop_id,
        product_id,
        sum(-amount) as amount
    from raw.payments
    where status = 'refunded'
      and paid_on between '{{ macros.ds_add(ds, -params.refund_days) }}' and '{{ ds }}'
    group by shop_id, product_id
),

sales as (
    select
        shop_id,
        product_id,
        sum(quantity) as units,
        sum(amount) as revenue
    from paid_orders
    group by shop_id, product_id
)

select visits.day, shop_id, product_id, units, revenue, coalesce(refunds.amount, 0), visits.count
from sales
left join refunds using (shop_id, product_id)
join {{ var.value.web_schema }}.visits_{{ ds_nodash }} as visits using (shop_id, product_id);

commit;
